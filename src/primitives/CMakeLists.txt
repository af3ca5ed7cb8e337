# The list of primitives. Each is the folder of that name: see "Adding a primitive" in docs/architecture.md.
set(primitives
    point
    separable
    matrix
    sums
    median
    extreme
    axial
    cuboid
    histogram
    components
    distance
    bilateral
    clahe
    thinning
    resample
    remap
    warp
    fourier
)

foreach(name ${primitives})
  string(TOUPPER ${name} kind)
  string(APPEND includes "#include \"primitives/${name}/${name}.h\"\n")
  string(APPEND entries " X(${kind}, ${name})")
endforeach()
configure_file(list.h.in ${PROJECT_BINARY_DIR}/generated/primitives/list.h @ONLY)

# Each back end compiles its own folder of each primitive.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
target_sources(pixfuse_objects PRIVATE ${sources})
