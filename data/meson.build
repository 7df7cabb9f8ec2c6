subdir('service')
if build_monitor
  subdir('monitor')
endif

installed_programs = []
foreach program, built : {
  'perfqd': is_variable('perfqd'),
  'perfqctl': build_ctl,
  'perfq-demo': build_demo,
  'perfq-monitor': build_monitor,
}
  if built
    installed_programs += program
  endif
endforeach
subdir('man')
subdir('completion')
subdir('export')
