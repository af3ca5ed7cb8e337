/* Selection networks for the medians of small windows. This compiles as C and as part of a kernel. The includer first
 * defines PXF_INLINE, the type median_value, median_min(a, b), median_max(a, b), and median_sort3(a, b, c), which puts
 * three lvalues in ascending order.
 *
 * A row is sorted once and serves every window that contains it (Kopp and Purgathofer 1994). All else is done for one
 * window alone: its columns are sorted as far as needed, what cannot be the median is dropped, and the median is
 * selected from the rest. Sorted rows must never be merged into anything that neighbouring windows share: that is the
 * separable sorting network of Adams (2021), which is patented (US 11,756,175).
 *
 * A smaller window is padded with as many lowest values as highest ones. The networks were pruned by a search, and
 * tests/cpu/median_networks_test.c proves them. There is no include guard, so that a file can have them for several
 * types, under names that it defines. */

PXF_INLINE void median_sort2(median_value *v, int first, int second) {
    const median_value low = median_min(v[first], v[second]);
    v[second] = median_max(v[first], v[second]);
    v[first] = low;
}

PXF_INLINE void median_sort_row_3(median_value *v) {
    median_sort3(v[0], v[1], v[2]);
}

PXF_INLINE void median_sort_row_5(median_value *v) {
    median_sort3(v[0], v[1], v[2]);
    median_sort2(v, 3, 4);
    median_sort2(v, 0, 3);
    median_sort2(v, 2, 4);
    median_sort3(v[1], v[2], v[3]);
}

PXF_INLINE void median_sort_row_7(median_value *v) {
    median_sort3(v[0], v[1], v[2]);
    median_sort3(v[3], v[4], v[5]);
    median_sort3(v[0], v[3], v[6]);
    median_sort3(v[2], v[5], v[6]);
    median_sort2(v, 1, 4);
    median_sort2(v, 1, 3);
    median_sort2(v, 2, 3);
    median_sort2(v, 3, 4);
    median_sort2(v, 4, 5);
}

PXF_INLINE void median_sort_row(int side, median_value *v) {
    if (side == 3)
        median_sort_row_3(v);
    else if (side == 5)
        median_sort_row_5(v);
    else
        median_sort_row_7(v);
}

/* Each step names its results and then its operands. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define M_LOW(low, a, b) const median_value low = median_min(a, b)
#define M_HIGH(high, a, b) const median_value high = median_max(a, b)
#define M_SORT2(low, high, a, b) const median_value low = median_min(a, b), high = median_max(a, b)
#define M_SORT3(low, middle, high, a, b, c)           \
    median_value low = (a), middle = (b), high = (c); \
    median_sort3(low, middle, high)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These take the sorted rows of a square window, one after another. */
PXF_INLINE median_value median_of_rows_3(const median_value *rows) {
    M_HIGH(v0, median_max(rows[0], rows[3]), rows[6]);
    M_SORT3(v1, v2, v3, rows[1], rows[4], rows[7]);
    M_LOW(v4, median_min(rows[2], rows[5]), rows[8]);
    M_SORT3(v5, v6, v7, v0, v2, v4);
    return v6;
}

/* clang-format off */
PXF_INLINE median_value median_of_rows_5(const median_value *rows) {
    M_SORT3(v0, v1, v2, rows[4], rows[9], rows[14]); M_SORT2(v3, v4, rows[19], rows[24]); M_SORT2(v5, v6, v0, v3);
    M_SORT3(v7, v8, v9, rows[2], rows[7], rows[12]); M_SORT2(v10, v11, rows[22], rows[17]); M_HIGH(v12, v7, v10);
    M_LOW(v13, v9, v11); M_SORT3(v14, v15, v16, v12, v13, v8); M_SORT3(v17, v18, v19, rows[3], rows[8], rows[13]);
    M_SORT2(v20, v21, rows[23], rows[18]); M_LOW(v22, v18, v21); M_SORT2(v23, v24, v17, v20);
    M_SORT2(v25, v26, v22, v24); M_SORT3(v27, v28, v29, v5, v15, v25);
    M_SORT3(v30, v31, v32, rows[1], rows[6], rows[11]); M_SORT2(v33, v34, rows[21], rows[16]);
    M_HIGH(v35, v30, v34); M_SORT2(v36, v37, v35, v32); M_HIGH(v38, v33, v31); M_SORT2(v39, v40, v36, v38);
    M_SORT3(v41, v42, v43, rows[0], rows[5], rows[10]); M_SORT2(v44, v45, rows[20], rows[15]);
    M_HIGH(v46, v42, v45); M_SORT2(v47, v48, v46, v43); M_HIGH(v49, v27, v48);
    M_SORT3(v50, v51, v52, v40, v49, v28); M_LOW(v53, v1, v19); M_LOW(v54, v53, v26); M_LOW(v55, v4, v54);
    M_LOW(v56, v16, v55); M_LOW(v57, v56, v37); M_LOW(v58, v6, v57); M_HIGH(v59, v14, v23); M_HIGH(v60, v59, v39);
    M_HIGH(v61, v60, v47); M_HIGH(v62, v61, v44); M_SORT2(v63, v64, v58, v62); M_LOW(v65, v51, v64);
    M_LOW(v66, v29, v65); M_HIGH(v67, v66, v63);
    return v67;
}

PXF_INLINE median_value median_of_rows_7(const median_value *rows) {
    M_SORT3(v0, v1, v2, rows[23], rows[30], rows[37]); M_SORT3(v3, v4, v5, rows[2], rows[9], rows[16]);
    M_HIGH(v6, v0, v3); M_SORT2(v7, v8, rows[44], v6); M_SORT3(v9, v10, v11, v8, v2, v5);
    M_SORT3(v12, v13, v14, rows[1], rows[8], rows[15]); M_SORT3(v15, v16, v17, rows[22], rows[29], rows[36]);
    M_HIGH(v18, v15, v12); M_SORT2(v19, v20, rows[43], v18); M_SORT3(v21, v22, v23, v14, v17, v20);
    M_SORT2(v24, v25, v16, v13); M_SORT2(v26, v27, v21, v25); M_HIGH(v28, v26, v7); M_SORT2(v29, v30, v1, v4);
    M_HIGH(v31, v28, v29); M_SORT2(v32, v33, v9, v31); M_LOW(v34, v33, v30);
    M_SORT3(v35, v36, v37, rows[21], rows[28], rows[35]); M_SORT3(v38, v39, v40, rows[0], rows[7], rows[14]);
    M_HIGH(v41, v35, rows[42]); M_SORT3(v42, v43, v44, v37, v40, v41); M_HIGH(v45, v39, v42); M_HIGH(v46, v45, v36);
    M_SORT2(v47, v48, v43, v46); M_SORT2(v49, v50, v22, v27); M_SORT3(v51, v52, v53, v34, v48, v49);
    M_SORT3(v54, v55, v56, rows[27], rows[34], rows[41]); M_SORT3(v57, v58, v59, rows[6], rows[13], rows[20]);
    M_SORT3(v60, v61, v62, rows[48], v54, v57); M_LOW(v63, v62, v58); M_LOW(v64, v63, v55);
    M_SORT2(v65, v66, v61, v64); M_SORT3(v67, v68, v69, rows[4], rows[11], rows[18]);
    M_SORT3(v70, v71, v72, rows[25], rows[32], rows[39]); M_SORT2(v73, v74, v68, v71);
    M_SORT3(v75, v76, v77, rows[46], v67, v70); M_LOW(v78, v72, v69);
    M_SORT3(v79, v80, v81, rows[26], rows[33], rows[40]); M_SORT3(v82, v83, v84, rows[5], rows[12], rows[19]);
    M_SORT2(v85, v86, v80, v83); M_LOW(v87, v78, v86); M_SORT2(v88, v89, v77, v87); M_SORT2(v90, v91, v76, v73);
    M_SORT2(v92, v93, v88, v91); M_LOW(v94, v74, v93); M_SORT3(v95, v96, v97, rows[47], v79, v82);
    M_SORT2(v98, v99, v85, v96); M_LOW(v100, v99, v56); M_LOW(v101, v84, v97); M_LOW(v102, v101, v81);
    M_SORT2(v103, v104, v100, v102); M_SORT3(v105, v106, v107, v65, v94, v103);
    M_SORT3(v108, v109, v110, v92, v60, v98); M_SORT3(v111, v112, v113, rows[3], rows[10], rows[17]);
    M_SORT3(v114, v115, v116, rows[24], rows[31], rows[38]); M_SORT3(v117, v118, v119, rows[45], v114, v111);
    M_SORT3(v120, v121, v122, v113, v116, v119); M_SORT2(v123, v124, v115, v112); M_SORT2(v125, v126, v118, v123);
    M_SORT2(v127, v128, v120, v126); M_LOW(v129, v128, v124); M_SORT2(v130, v131, v10, v30);
    M_HIGH(v132, v130, v33); M_SORT3(v133, v134, v135, v129, v132, v50); M_HIGH(v136, v108, v133);
    M_SORT2(v137, v138, v136, v44); M_HIGH(v139, v124, v120); M_LOW(v140, v139, v121);
    M_SORT3(v141, v142, v143, v140, v131, v23); M_LOW(v144, v138, v143); M_LOW(v145, v107, v144);
    M_LOW(v146, v135, v110); M_SORT2(v147, v148, v145, v146); M_HIGH(v149, v95, v52); M_HIGH(v150, v149, v127);
    M_LOW(v151, v95, v127); M_LOW(v152, v59, v104); M_LOW(v153, v134, v152); M_SORT2(v154, v155, v153, v109);
    M_HIGH(v156, v154, v137); M_HIGH(v157, v151, v156); M_SORT2(v158, v159, v157, v147); M_HIGH(v160, v53, v158);
    M_HIGH(v161, v90, v160); M_SORT2(v162, v163, v150, v161); M_LOW(v164, v142, v163);
    M_SORT2(v165, v166, v105, v141); M_LOW(v167, v106, v166); M_LOW(v168, v164, v167); M_HIGH(v169, v74, v88);
    M_LOW(v170, v169, v155); M_LOW(v171, v66, v170); M_HIGH(v172, v121, v124); M_LOW(v173, v11, v172);
    M_LOW(v174, v171, v173); M_LOW(v175, v89, v174); M_LOW(v176, v159, v175); M_HIGH(v177, v75, v158);
    M_HIGH(v178, v177, v125); M_LOW(v179, v178, v90); M_HIGH(v180, v179, v24); M_HIGH(v181, v176, v180);
    M_HIGH(v182, v181, v47); M_HIGH(v183, v32, v38); M_HIGH(v184, v183, v19); M_HIGH(v185, v182, v184);
    M_HIGH(v186, v165, v162); M_SORT3(v187, v188, v189, v168, v185, v186); M_LOW(v190, v148, v188);
    M_HIGH(v191, v159, v174); M_LOW(v192, v190, v191); M_HIGH(v193, v51, v192);
    return v193;
}
/* clang-format on */

PXF_INLINE median_value median_of_rows(int side, const median_value *rows) {
    if (side == 3)
        return median_of_rows_3(rows);
    return side == 5 ? median_of_rows_5(rows) : median_of_rows_7(rows);
}

#undef M_LOW
#undef M_HIGH
#undef M_SORT2
#undef M_SORT3
