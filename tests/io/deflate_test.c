/* The fast deflate encoder, against zlib's decoder. */
#include <zlib.h>

#include "io/deflate/deflate.h"
#include "support/random.h"
#include "support/unit.h"

/* Returns the size of the stream, which is made in two pieces if it can be. */
static size_t assert_inflates(const uint8_t *data, size_t size, int level) {
    pxf_bytes coded = {0};
    pxf_bytes_append(&coded, PXF_ZLIB_HEADER, 2);
    if (size / 3)
        pxf_deflate(data, size / 3, level, false, &coded);
    pxf_deflate(data + size / 3, size - size / 3, level, true, &coded);
    pxf_bytes_append_integer(&coded, pxf_adler32(data, size), 4, true);
    uint8_t *back = allocate(size + 1);
    uLongf length = size + 1;
    assert_false(coded.failed);
    assert_int_equal(uncompress(back, &length, coded.data, coded.size), Z_OK);
    assert_int_equal(length, size);
    assert_true(memcmp(back, data, size) == 0);
    const size_t coded_size = coded.size;
    pxf_bytes_free(&coded);
    free(back);
    return coded_size;
}

static void literals_and_repeats_of_every_length_and_distance(void **state) {
    (void)state;
    for (int seed = 0; seed < 120; seed++) {
        rng random = {(uint64_t)seed};
        const int size = seed < 40 ? seed + 1 : rng_between(&random, 1, 400000), levels = 1 << seed % 9;
        uint8_t *data = allocate((size_t)size);
        for (int at = 0; at < size;) {
            const int distance = rng_between(&random, 1, 1 << rng_between(&random, 0, 16));
            const bool repeats = distance <= at && rng_one_in(&random, 2);
            for (int left = rng_between(&random, 1, 300); left && at < size; left--, at++)
                data[at] = repeats ? data[at - distance] : (uint8_t)rng_between(&random, 0, levels - 1);
        }
        assert_inflates(data, (size_t)size, seed % 10 == 9 ? seed / 10 % 10 : PXF_DEFLATE_FAST);
        free(data);
    }
}

/* Each value is half as common as the one before, so the best code has words longer than deflate allows. */
static void steep_counts_are_coded_near_their_entropy(void **state) {
    (void)state;
    const size_t size = 1 << 20;
    uint8_t *data = allocate(size);
    assert_true(assert_inflates(data, size, PXF_DEFLATE_FAST) < size / 400);
    rng random = {1};
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)__builtin_ctzll(rng_next(&random));
    assert_true((double)assert_inflates(data, size, PXF_DEFLATE_FAST) < 1.02 * (double)size / 4);
    for (size_t i = 0; i < size; i++)
        data[i] = i < 1536 ? (uint8_t)rng_next(&random) : data[i - 1536];
    assert_true(assert_inflates(data, size, PXF_DEFLATE_FAST) < size / 50);
    free(data);
}

static void the_checksum_holds_the_largest_bytes(void **state) {
    (void)state;
    static uint8_t white[100000];
    memset(white, 255, sizeof white);
    assert_int_equal(pxf_adler32(white, sizeof white), adler32_z(1, white, sizeof white));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_and_repeats_of_every_length_and_distance),
        cmocka_unit_test(steep_counts_are_coded_near_their_entropy),
        cmocka_unit_test(the_checksum_holds_the_largest_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
