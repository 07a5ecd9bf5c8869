subdir('unit')
subdir('system')
subdir('bench')
