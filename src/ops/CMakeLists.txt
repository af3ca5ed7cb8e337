target_sources(pixfuse_objects PRIVATE
  argument.c emit.c factor.c graph.c lexer.c matrix.c number.c parse.c pipeline.c table.c text_file.c
  window.c word.c
  families/binarise.c families/channels.c families/tone.c families/windows.c)
