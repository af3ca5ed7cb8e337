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

/* Each step names its results and then its operands. */
#define M_LOW(low, a, b) const median_value low = median_min(a, b)
#define M_HIGH(high, a, b) const median_value high = median_max(a, b)
#define M_SORT2(low, high, a, b) const median_value low = median_min(a, b), high = median_max(a, b)
#define M_SORT3(low, middle, high, a, b, c)           \
    median_value low = (a), middle = (b), high = (c); \
    median_sort3(low, middle, high)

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
    M_SORT2(v20, v21, rows[23], rows[18]); M_LOW(v22, v18, v21); M_SORT2(v23, v24, v17, v20); M_SORT2(v25, v26, v22, v24);
    M_SORT3(v27, v28, v29, v5, v15, v25); M_SORT3(v30, v31, v32, rows[1], rows[6], rows[11]);
    M_SORT2(v33, v34, rows[21], rows[16]); M_HIGH(v35, v30, v34); M_SORT2(v36, v37, v35, v32); M_HIGH(v38, v33, v31);
    M_SORT2(v39, v40, v36, v38); M_SORT3(v41, v42, v43, rows[0], rows[5], rows[10]); M_SORT2(v44, v45, rows[20], rows[15]);
    M_HIGH(v46, v42, v45); M_SORT2(v47, v48, v46, v43); M_HIGH(v49, v27, v48); M_SORT3(v50, v51, v52, v40, v49, v28);
    M_LOW(v53, v1, v19); M_LOW(v54, v53, v26); M_LOW(v55, v4, v54); M_LOW(v56, v16, v55); M_LOW(v57, v56, v37); M_LOW(v58, v6, v57);
    M_HIGH(v59, v14, v23); M_HIGH(v60, v59, v39); M_HIGH(v61, v60, v47); M_HIGH(v62, v61, v44); M_SORT2(v63, v64, v58, v62);
    M_LOW(v65, v51, v64); M_LOW(v66, v29, v65); M_HIGH(v67, v66, v63);
    return v67;
}

PXF_INLINE median_value median_of_rows_7(const median_value *rows) {
    M_SORT3(v0, v1, v2, rows[24], rows[31], rows[38]); M_SORT3(v3, v4, v5, rows[3], rows[10], rows[17]);
    M_SORT3(v6, v7, v8, rows[45], v0, v3); M_SORT3(v9, v10, v11, v2, v5, v8); M_SORT2(v12, v13, v1, v4);
    M_SORT2(v14, v15, v9, v13); M_SORT2(v16, v17, v10, v15); M_SORT3(v18, v19, v20, rows[23], rows[30], rows[37]);
    M_SORT3(v21, v22, v23, rows[2], rows[9], rows[16]); M_HIGH(v24, v18, v21); M_SORT2(v25, v26, rows[44], v24);
    M_SORT3(v27, v28, v29, v26, v23, v20); M_SORT2(v30, v31, v22, v19); M_HIGH(v32, v28, v31);
    M_SORT3(v33, v34, v35, rows[1], rows[8], rows[15]); M_SORT3(v36, v37, v38, rows[22], rows[29], rows[36]);
    M_HIGH(v39, v33, v36); M_SORT2(v40, v41, v39, rows[43]); M_SORT3(v42, v43, v44, v35, v38, v41);
    M_SORT3(v45, v46, v47, v16, v32, v44); M_SORT3(v48, v49, v50, rows[6], rows[13], rows[20]);
    M_SORT3(v51, v52, v53, rows[27], rows[34], rows[41]); M_SORT3(v54, v55, v56, rows[48], v48, v51); M_LOW(v57, v50, v55);
    M_LOW(v58, v52, v49); M_LOW(v59, v56, v58); M_SORT2(v60, v61, v57, v59);
    M_SORT3(v62, v63, v64, rows[5], rows[12], rows[19]); M_SORT3(v65, v66, v67, rows[26], rows[33], rows[40]);
    M_SORT3(v68, v69, v70, rows[47], v62, v65); M_LOW(v71, v63, v67); M_SORT2(v72, v73, v71, v66); M_LOW(v74, v70, v73);
    M_LOW(v75, v64, v74); M_SORT2(v76, v77, v69, v72); M_SORT2(v78, v79, v75, v77);
    M_SORT3(v80, v81, v82, rows[4], rows[11], rows[18]); M_SORT3(v83, v84, v85, rows[25], rows[32], rows[39]);
    M_SORT2(v86, v87, v81, v84); M_SORT3(v88, v89, v90, rows[46], v80, v83); M_LOW(v91, v85, v82); M_SORT2(v92, v93, v90, v91);
    M_SORT2(v94, v95, v87, v92); M_SORT2(v96, v97, v86, v89); M_SORT2(v98, v99, v94, v97);
    M_SORT3(v100, v101, v102, v60, v78, v99); M_SORT2(v103, v104, v45, v100); M_SORT2(v105, v106, v12, v7);
    M_LOW(v107, v106, v9); M_SORT3(v108, v109, v110, v68, v96, v107); M_SORT2(v111, v112, v31, v27); M_HIGH(v113, v30, v25);
    M_SORT2(v114, v115, v111, v113); M_SORT2(v116, v117, v34, v37); M_SORT2(v118, v119, v43, v117);
    M_SORT2(v120, v121, v42, v118); M_SORT3(v122, v123, v124, rows[0], rows[7], rows[14]);
    M_SORT3(v125, v126, v127, rows[21], rows[28], rows[35]); M_HIGH(v128, v123, v126); M_HIGH(v129, v122, rows[42]);
    M_HIGH(v130, v129, v125); M_SORT3(v131, v132, v133, v130, v127, v124); M_HIGH(v134, v128, v131);
    M_SORT2(v135, v136, v134, v132); M_SORT3(v137, v138, v139, v115, v121, v136); M_HIGH(v140, v109, v138);
    M_SORT2(v141, v142, v139, v110); M_HIGH(v143, v140, v141); M_HIGH(v144, v103, v143); M_LOW(v145, v144, v47);
    M_SORT3(v146, v147, v148, v76, v98, v54); M_LOW(v149, v112, v28); M_HIGH(v150, v14, v106);
    M_SORT3(v151, v152, v153, v119, v149, v150); M_SORT2(v154, v155, v147, v152); M_LOW(v156, v148, v153);
    M_HIGH(v157, v146, v151); M_SORT2(v158, v159, v133, v157); M_SORT2(v160, v161, v156, v159); M_HIGH(v162, v155, v160);
    M_LOW(v163, v145, v162); M_LOW(v164, v104, v46); M_LOW(v165, v164, v101); M_LOW(v166, v165, v142); M_HIGH(v167, v137, v166);
    M_HIGH(v168, v167, v108); M_LOW(v169, v161, v168); M_LOW(v170, v163, v169); M_HIGH(v171, v154, v158); M_LOW(v172, v171, v160);
    M_HIGH(v173, v170, v172); M_HIGH(v174, v166, v163); M_HIGH(v175, v120, v40); M_HIGH(v176, v88, v114);
    M_HIGH(v177, v176, v105); M_HIGH(v178, v175, v177); M_HIGH(v179, v178, v116); M_HIGH(v180, v135, v179); M_LOW(v181, v79, v17);
    M_LOW(v182, v181, v95); M_LOW(v183, v29, v182); M_LOW(v184, v53, v61); M_LOW(v185, v184, v93); M_LOW(v186, v183, v185);
    M_SORT2(v187, v188, v180, v186); M_HIGH(v189, v160, v187); M_HIGH(v190, v189, v171); M_LOW(v191, v155, v190);
    M_LOW(v192, v188, v191); M_LOW(v193, v174, v192); M_LOW(v194, v102, v193); M_HIGH(v195, v173, v194);
    return v195;
}
/* clang-format on */

#undef M_LOW
#undef M_HIGH
#undef M_SORT2
#undef M_SORT3
