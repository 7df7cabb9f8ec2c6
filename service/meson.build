subdir('daemon')
subdir('ctl')
subdir('monitor')
subdir('demo')
