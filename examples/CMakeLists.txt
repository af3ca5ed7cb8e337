# zoom.cl is compiled and run by tests/index.
add_executable(blur blur.c)
target_link_libraries(blur PRIVATE pixfuse)
add_test(NAME example_blur COMMAND blur)
# The middle row of 255 times a Gaussian of sigma 1: 0.45, 5.50, 24.63, 40.61.
set_tests_properties(example_blur PROPERTIES PASS_REGULAR_EXPRESSION " 0 +[56] +25 +41 +25 +[56] +0\n")

add_executable(crops crops.c)
target_link_libraries(crops PRIVATE pixfuse)
add_test(NAME example_crops COMMAND crops)
set_tests_properties(example_crops PROPERTIES PASS_REGULAR_EXPRESSION "^10 11 12 13\n25 24 23 22\nitem 2: .*crop")
