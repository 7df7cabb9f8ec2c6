if is_variable('perfqctl')
  configure_file(
    input: 'perfq-export.service.in',
    output: 'perfq-export.service',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/user',
  )
endif
