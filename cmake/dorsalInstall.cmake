include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_DATADIR}/cmake/dorsal")
configure_package_config_file(cmake/dorsalConfig.cmake.in dorsalConfig.cmake INSTALL_DESTINATION "${package_folder}"
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(dorsalConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/dorsal TYPE INCLUDE)
install(FILES cmake/dorsalTargets.cmake "${PROJECT_BINARY_DIR}/dorsalConfig.cmake"
              "${PROJECT_BINARY_DIR}/dorsalConfigVersion.cmake" DESTINATION "${package_folder}")
if(DORSAL_BUILD_PROGRAMS)
  install(TARGETS dorsal_cli tacchetti2017 peng2024)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
