find_package(ZLIB REQUIRED)
target_link_libraries(rankfs_core PUBLIC ZLIB::ZLIB)
