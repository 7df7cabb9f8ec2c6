subdir('service')
if build_monitor
  subdir('monitor')
endif
