/* The stages with operands, over types and channels, and the ways that their branches are cut into passes. Also the
 * stages that give wider values: linear, srgb, normalize and unsharp. */
#include "engine/trial.h"
#include "support/unit.h"

enum {
    NONE = REF_NO_ALPHA
};

static const ref_type types[] = {REF_U8, REF_U16, REF_F32};

/* Each meets every type, with one channel and with one other format in turn. */
static void list_any_format(void) {
    static const char *const stages[] = {
        "linear",
        "srgb",
        "normalize 0.45 0.22",
        "normalize 0.9400001 -1e-5",
        "unsharp 0.7",
        "unsharp 2x1 amount=0.3",
        "unsharp 1 amount=100",
        "add 0.3",
        "sub 100.00001 scale=1e5",
        "sub 1 ()",
        "mul 1.7 offset=-0.2",
        "div 0 offset=7",
        "div 200 ()",
        "min 0.3 scale=-1e3 offset=300",
        "max 0.6",
        "absdiff 0.94 scale=3 offset=0.1",
        "add 1000.1 offset=-1000",
        "add (invert | gamma 2) scale=0.5",
        "sub (gaussian 1) scale=1e9",
        "sub (gaussian 1) scale=8 offset=0.5",
        "sub (gamma 0.999) scale=1000.1 offset=100",
        "mul (gamma 2) scale=1.5259e-5",
        "mul () scale=0.0039 offset=-1e5",
        "mul () scale=1e5 offset=-88360",
        "div (gaussian 2) scale=30000",
        "div (invert) scale=0.3 offset=9",
        "div (gamma 1.001) scale=1e6 offset=-1e6",
        "min (gaussian 1)",
        "max (mul -1)",
        "absdiff (channel 0) scale=4",
        "add (cast u8) (convert u16)",
        "div (convert u8) (cast f32)",
        "max (convert u8) (threshold 0.5)",
        "stack () 7.5 (convert u8)",
        "stack (gaussian 1) (invert) (gaussian 2) (gaussian 0.5)",
    };
    static const int others[][2] = {{3, NONE}, {4, 3}, {2, 0}, {5, 2}, {2, NONE}, {4, 1}, {9, NONE}};
    for (int s = 0, turn = 0; s < COUNT(stages); s++) {
        for (int t = 0; t < COUNT(types); t++) {
            const int *other = others[turn++ % COUNT(others)];
            case_add((test_case){run_trials, {types[t], 1, NONE}, .any_layout = false}, "%s", stages[s]);
            case_add((test_case){run_trials, {types[t], other[0], other[1]}, .any_layout = case_next_is_every(5)}, "%s",
                     stages[s]);
        }
    }
}

void list_operands(void) {
    static const struct {
        ref_format format;
        const char *pipeline;
        bool on_slow;
    } graphs[] = {
        {{REF_U8, 3, NONE}, "div (gaussian 5) scale=200", true},
        {{REF_U16, 4, NONE}, "cast f32 | div (sub (channel 3) (channel 2)) (add (channel 3) (channel 2))", false},
        {{REF_F32, 1, NONE}, "linear | mul (srgb) scale=3 offset=-1", true},
        {{REF_U8, 1, NONE}, "sub (fftshift) (gamma 2) | ifftshift", true},
        {{REF_U8, 3, NONE}, "normalize [0.485 0.456 0.406] [0.229 0.224 0.225]", false},
        {{REF_F32, 4, 1}, "normalize [0.1 0.2 0.3] 2", false},
        {{REF_U8, 4, 3}, "linear | gaussian 1 | srgb | convert u8 | unsharp 0.7", false},
        {{REF_U8, 4, 3}, "unsharp 1 amount=100", false},
        {{REF_U8, 2, 0}, "unsharp 1.5", true},
        {{REF_U16, 4, 3}, "unsharp 6 amount=25", false},
        {{REF_F32, 4, 1}, "unsharp 1 amount=25", false},
        {{REF_U8, 1, 0}, "unsharp 1", false},
        {{REF_U8, 4, 3}, "sub (gaussian 1) (gaussian 3 border=wrap) offset=128 | gaussian 1", false},
        {{REF_U16, 1, NONE}, "gaussian 1 | sub (gaussian 2) (gaussian 2 | gaussian 1) offset=999", false},
        {{REF_U8, 3, NONE}, "add (sub (gaussian 1)) (mul (gaussian 1) (gaussian 2 | gray) scale=0.004)", false},
        {{REF_F32, 2, 1}, "max (fftshift) (gaussian 1 | fftshift) | unsharp 1", false},
        {{REF_U8, 1, NONE}, "stack 9 (gaussian 1) | channel 0", false},
    };
    for (int i = 0; i < COUNT(graphs); i++)
        case_add(
            (test_case){run_trials, graphs[i].format, .any_layout = !graphs[i].on_slow, .on_slow = graphs[i].on_slow},
            "%s", graphs[i].pipeline);
    list_any_format();
}
