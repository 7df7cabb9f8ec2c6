foreach name, folder : {
  'org.perfq.Perfq1.service': datadir / 'dbus-1/system-services',
  'perfqd.service': 'lib/systemd/system',
}
  configure_file(input: name + '.in', output: name, configuration: service_paths, install_dir: folder)
endforeach

install_data('org.perfq.Perfq1.conf', install_dir: datadir / 'dbus-1/system.d')
install_data('perfq.sysusers', rename: 'perfq.conf', install_dir: 'lib/sysusers.d')
install_data('perfq.tmpfiles', rename: 'perfq.conf', install_dir: 'lib/tmpfiles.d')

# Without these actions, each user is confined to its own applications.
if get_option('polkit').allowed()
  install_data('org.perfq.Perfq1.policy', install_dir: datadir / 'polkit-1/actions')
endif
