foreach program : installed_programs
  configure_file(
    input: program + '.1.in',
    output: program + '.1',
    configuration: {'VERSION': meson.project_version()},
    install_dir: get_option('mandir') / 'man1',
  )
endforeach
