target_sources(pixfuse_objects PRIVATE
  argument.c effects.c emit.c factor.c graph.c lexer.c matrix.c operand.c parse.c picture.c pipeline.c
  table.c two_floats.c text_file.c window.c word.c
  families/arithmetic.c families/binarise.c families/channels.c families/frequency_filters.c
  families/histograms.c families/load.c
  families/light.c families/stack.c families/tone.c families/transforms.c families/windows.c)
target_sources(pixfuse_objects PRIVATE blur.c families/ranks.c families/weights.c)
target_sources(pixfuse_objects PRIVATE geometry.c families/moves.c families/resize.c)
