target_sources(pixfuse_objects PRIVATE
  argument.c emit.c factor.c graph.c lexer.c matrix.c number.c parse.c picture.c pipeline.c table.c
  text_file.c window.c word.c
  families/binarise.c families/channels.c families/frequency_filters.c families/tone.c
  families/transforms.c families/windows.c)
