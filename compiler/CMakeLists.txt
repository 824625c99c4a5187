add_subdirectory(frontend)
add_subdirectory(mir)
