subdir('unit')
subdir('system')
subdir('bench')
subdir('fuzz')
