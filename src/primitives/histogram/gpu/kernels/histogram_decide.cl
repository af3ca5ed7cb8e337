/* The steps of a histogram pass that touch no image. Each is a launch of this one kernel, in which a thread takes a
 * leaf, or a few splits, or 16 bytes to clear. */

PXF_INLINE pxf_tally add_tallies(pxf_tally sum, GLOBAL const pxf_tally *tallies, int count) {
    UNROLL_SOME
    for (int i = 0; i < count; i++) {
        sum.count += tallies[i].count;
        sum.moment += tallies[i].moment;
    }
    return sum;
}

PXF_INLINE void tally_leaf(GLOBAL u8 *record, int bins, int leaf) {
    const int first = leaf * PXF_LEAF_BINS;
    const pxf_tally tally =
        pxf_tally_bins((GLOBAL const pxf_index *)(record + PXF_COUNTS_AT), first, first + PXF_LEAF_BINS);
    GLOBAL pxf_tally *branch = (GLOBAL pxf_tally *)(record + PXF_BRANCHES_AT) + leaf / PXF_BRANCH_LEAVES;
    ((GLOBAL pxf_tally *)(record + pxf_leaves_at(bins)))[leaf] = tally;
    if (tally.count) {
        add_wide_atomically(&branch->count, tally.count);
        add_wide_atomically(&branch->moment, tally.moment);
    }
}

PXF_INLINE pxf_tally tally_branches(GLOBAL const u8 *record, int count) {
    const pxf_tally none = {0, 0};
    return add_tallies(none, (GLOBAL const pxf_tally *)(record + PXF_BRANCHES_AT), count);
}

PXF_INLINE pxf_tally tally_all(GLOBAL const u8 *record, int bins) {
    return tally_branches(record, (bins / PXF_LEAF_BINS + PXF_BRANCH_LEAVES - 1) / PXF_BRANCH_LEAVES);
}

PXF_INLINE void decide_leaf(GLOBAL u8 *record, const pxf_record_work *w, int leaf) {
    GLOBAL const pxf_index *counts = (GLOBAL const pxf_index *)(record + PXF_COUNTS_AT);
    GLOBAL const pxf_tally *leaves = (GLOBAL const pxf_tally *)(record + pxf_leaves_at(w->bins));
    GLOBAL pxf_decision *decision = (GLOBAL pxf_decision *)record;
    GLOBAL u8 *curve = record + pxf_curve_at(w->bins);
    const int first = leaf * PXF_LEAF_BINS, end = first + PXF_LEAF_BINS, elders = leaf % PXF_BRANCH_LEAVES;
    const pxf_tally all = tally_all(record, w->bins);
    const pxf_tally below =
        add_tallies(tally_branches(record, leaf / PXF_BRANCH_LEAVES), leaves + leaf - elders, elders);
    if (w->step == PXF_RECORD_SPLIT) {
        ((GLOBAL pxf_otsu_split *)curve)[leaf] = pxf_best_split(counts, first, end, below, all);
    } else if (w->step == PXF_RECORD_EQUALIZE) {
        pxf_equalize_bins(counts, first, end, below, all, w->sample_size, curve);
    } else {
        pxf_find_percentile(counts, first, end, below, all, w->low, &decision->low_bin);
        pxf_find_percentile(counts, first, end, below, all, w->high, &decision->high_bin);
    }
}

/* Leaves the best of a thread's splits in the first one's place, and returns its bin. */
PXF_INLINE int choose_split(GLOBAL u8 *record, const pxf_record_work *w, int thread) {
    const int leaves = w->bins / PXF_LEAF_BINS / w->threads;
    GLOBAL pxf_otsu_split *splits = (GLOBAL pxf_otsu_split *)(record + pxf_curve_at(w->bins)) + thread * leaves;
    const pxf_tally all = tally_all(record, w->bins);
    pxf_otsu_split best = splits[0];
    NO_UNROLL
    for (int i = 1; i < PXF_RIVAL_SPLITS; i++)
        best = pxf_better_split(best, splits[i * (leaves / PXF_RIVAL_SPLITS)], all);
    splits[0] = best;
    return best.bin;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const pxf_record_work w = *(GLOBAL const pxf_record_work *)constants;
    const u32 image = BLOCK / a->blocks_across;
    const int index = (int)(BLOCK % a->blocks_across) * THREADS + THREAD;
    const int plane = index / w.threads, thread = index % w.threads;
    if (plane >= w.planes)
        return;
    GLOBAL u8 *record = work + ((i64)image * w.planes + plane) * pxf_record_bytes(w.bins);
    if (w.step == PXF_RECORD_CLEAR) {
        ((GLOBAL uint4 *)record)[thread] = MAKE_UINT4(0, 0, 0, 0);
    } else if (w.step == PXF_RECORD_TALLY) {
        tally_leaf(record, w.bins, thread);
    } else if (w.step == PXF_RECORD_MEAN) {
        GLOBAL pxf_decision *decision = (GLOBAL pxf_decision *)record;
        decision->level = pxf_mean_level(tally_all(record, w.bins), decision->range, w.has_range);
    } else if (w.step != PXF_RECORD_CHOOSE) {
        decide_leaf(record, &w, thread);
    } else {
        const int bin = choose_split(record, &w, thread);
        GLOBAL pxf_decision *decision = (GLOBAL pxf_decision *)record;
        if (w.threads > 1)
            return;
        decision->level = pxf_otsu_level(bin, decision->range, w.has_range);
        ((GLOBAL float *)(target + row_offset(&a->target, image, 0)))[plane] = decision->level;
    }
}
