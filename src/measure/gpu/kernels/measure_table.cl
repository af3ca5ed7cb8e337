/* Fills a row of the table for each record. The work buffer has the records, in the order of labels from 1, and then
 * the cells. The layout follows the job. */
KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    GLOBAL const pxf_measure_job *job = (GLOBAL const pxf_measure_job *)constants;
    GLOBAL const pxf_table_layout *layout = (GLOBAL const pxf_table_layout *)(job + 1);
    const i64 row = (i64)BLOCK * THREADS + THREAD;
    if (row >= layout->rows)
        return;
    GLOBAL pxf_cell *cells = (GLOBAL pxf_cell *)(work + layout->rows * job->how.record_bytes) + row;
    cells->integer = row + 1;
    pxf_fill_row(&job->how, layout, (GLOBAL const pxf_record *)(work + row * job->how.record_bytes), cells);
}
