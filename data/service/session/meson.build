foreach name, folder : {
  'org.perfq.Perfq1.service': datadir / 'dbus-1/services',
  'perfqd.service': 'lib/systemd/user',
}
  configure_file(input: name + '.in', output: name, configuration: service_paths, install_dir: folder)
endforeach
