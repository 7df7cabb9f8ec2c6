subdir('service')
