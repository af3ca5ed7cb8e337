/* Cases of the window groups whose results are known without the reference. */
#ifndef TESTS_ENGINE_WINDOW_VALUES_H
#define TESTS_ENGINE_WINDOW_VALUES_H

void add_matrix_values(void);
void add_sums_values(void);

#endif
