subdir('common')
subdir('plan')
subdir('helpers')
