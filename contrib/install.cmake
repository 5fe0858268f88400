# What `cmake --install` and `cpack` deliver.
include(CMakePackageConfigHelpers)
set(contrib ${CMAKE_CURRENT_LIST_DIR})
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rankfs)

install(TARGETS rankfs)
if(TARGET rankfs-mpi)
  install(TARGETS rankfs-mpi)
endif()
install(TARGETS rankfs_shared EXPORT rankfs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/rankfs TYPE INCLUDE)

install(EXPORT rankfs NAMESPACE rankfs:: FILE rankfsConfig.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(rankfsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/rankfsConfigVersion.cmake DESTINATION ${cmake_folder})

# Relative to the file itself, so that it holds for any prefix.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${contrib}/rankfs.pc.in rankfs.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rankfs.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES ${PROJECT_SOURCE_DIR}/docs/rankfs.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${contrib}/completion.bash RENAME rankfs
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC PATTERN rankfs.1 EXCLUDE)
install(DIRECTORY ${contrib}/nfs ${contrib}/sample DESTINATION ${CMAKE_INSTALL_DOCDIR}/contrib)
install(FILES ${contrib}/example.c ${contrib}/index.sbatch DESTINATION ${CMAKE_INSTALL_DOCDIR}/contrib)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rankfs authors")
set(CPACK_PACKAGE_DESCRIPTION "rankfs mounts a results directory with one trace, profile or log per
worker, and adds merged files that are computed when they are read.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS fuse3) # dpkg-shlibdeps adds the libraries
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also runs ldconfig on installing
include(CPack)
