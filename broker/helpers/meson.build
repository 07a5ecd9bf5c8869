subdir('files')
subdir('sandbox')
