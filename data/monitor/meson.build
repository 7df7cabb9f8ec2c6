datadir = get_option('datadir')
monitor_desktop_file = files('org.perfq.Monitor.desktop')
monitor_metainfo = files('org.perfq.Monitor.metainfo.xml')

install_data(monitor_desktop_file, install_dir: datadir / 'applications')
install_data(monitor_metainfo, install_dir: datadir / 'metainfo')
install_data('org.perfq.Monitor.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data('org.perfq.Monitor-symbolic.svg', install_dir: datadir / 'icons/hicolor/symbolic/apps')
