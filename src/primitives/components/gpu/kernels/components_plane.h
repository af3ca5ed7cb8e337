/* What the kernels of connected components share. A plane is one channel of one image or volume. Each thread has a word
 * of it, 32 pixels of a row, and words are numbered through the rows and slices.
 *
 * The part of a run that lies in one word is a node, numbered 16 * word + its place in the word. Connected nodes form a
 * tree in which every parent is an earlier node, so the root holds the object's first pixel. */

#define NODE_BITS 4
#define WORD_NODES (1 << NODE_BITS)
/* Between words in local memory. It is odd, for their entries to lie in different banks. */
#define LOCAL_PITCH (WORD_NODES + 1)

typedef struct plane {
    GLOBAL u32 *bits;
    /* For each word, a bit for each node that is a root: first within its tile, then within the plane. The upper half
     * then counts the roots in the earlier words of its block. */
    GLOBAL u32 *roots;
    GLOBAL u32 *totals; /* of each block's roots, and then of all before it */
    GLOBAL u32 *parents, *weights;
    u32 block, channel, volume;
} plane;

PXF_INLINE plane plane_of_block(const pxf_kernel_arguments *a, GLOBAL u8 *work) {
    const pxf_components_plan *plan = &a->own.components;
    const u32 number = BLOCK / a->blocks_across;
    plane in;
    in.bits = (GLOBAL u32 *)work + number * plan->record_words;
    in.roots = in.bits + plan->pitch;
    in.parents = in.roots + plan->pitch;
    in.weights = in.bits + plan->weights_at;
    in.totals = in.bits + plan->totals_at;
    in.block = BLOCK % a->blocks_across;
    in.channel = number % a->channels;
    in.volume = number / a->channels;
    return in;
}

/* All first nodes lie together, then all second ones. Few words have more, so what is used is compact. */
PXF_INLINE i64 slot_of(const pxf_kernel_arguments *a, u32 node) {
    return (i64)(node % WORD_NODES) * a->own.components.pitch + node / WORD_NODES;
}

PXF_INLINE int count_nodes(u32 bits) {
    return count_bits(pxf_run_starts(bits, 0));
}

/* The place of the node that holds the lowest bit of `chosen`, or ends just before it. */
PXF_INLINE u32 node_at(u32 bits, u32 chosen) {
    return count_bits(pxf_run_starts(bits, 0) & pxf_through_lowest(chosen)) - 1;
}

/* Where the first sample of a word lies. */
PXF_INLINE i64 word_offset(const pxf_kernel_arguments *a, const pxf_kernel_view *view, const plane *in, u32 across,
                           u32 y, u32 z) {
    return row_offset(view, in->volume * a->own.components.depth + z, y) + in->channel * view->stride_channel +
           (i64)across * PXF_WORD_BITS * view->stride_x;
}

PXF_INLINE int pixels_in_word(const pxf_kernel_arguments *a, u32 across) {
    return min((int)a->width - (int)across * PXF_WORD_BITS, PXF_WORD_BITS);
}

/* The trees of a tile are in local memory, with numbers of their own, and those of a plane in the device's. */
#if IN_TILES
#define FOREST LOCAL u32 *
#define NODE_PITCH LOCAL_PITCH
#define PARENT(node) (parents + (node))
#else
#define FOREST GLOBAL u32 *
#define NODE_PITCH WORD_NODES
#define PARENT(node) (parents + slot_of(a, node))
#endif

/* Any value that a parent has ever had is an earlier node of the same object, so one from a stale cache will do. OpenCL
 * promises not even that of an ordinary load. */
#ifdef PXF_PTX
#define PEEK(at) (*(at))
#else
#define PEEK(at) raise_atomically(at, 0U)
#endif

/* Halves the path on its way, which keeps even a spiral's short. */
PXF_INLINE u32 find_root(const pxf_kernel_arguments *a, FOREST parents, u32 node) {
    u32 parent = PEEK(PARENT(node));
    while (parent != node) {
        const u32 next = PEEK(PARENT(parent));
        if (next == parent)
            return parent;
        lower_atomically(PARENT(node), next);
        node = next;
        parent = PEEK(PARENT(node));
    }
    return node;
}

PXF_INLINE void unite(const pxf_kernel_arguments *a, FOREST parents, u32 one, u32 other) {
    for (;;) {
        one = find_root(a, parents, one);
        other = find_root(a, parents, other);
        const u32 first = min(one, other), last = max(one, other);
        if (first == last)
            return;
        other = exchange_if_equal(PARENT(last), last, first);
        if (other == last)
            return;
        one = first;
    }
}
