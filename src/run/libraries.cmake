find_package(EXPAT REQUIRED)
target_link_libraries(rankfs_core PUBLIC EXPAT::EXPAT)
