install_data('planctl.bash', rename: 'planctl',
             install_dir: datadir / 'bash-completion' / 'completions')
install_data('planctl.fish', install_dir: datadir / 'fish' / 'vendor_completions.d')
# Debian's zsh does not look in site-functions under /usr.
zsh_functions = get_option('pam_stack') == 'debian' and prefix == '/usr' ? 'vendor-completions' : 'site-functions'
install_data('planctl.zsh', rename: '_planctl', install_dir: datadir / 'zsh' / zsh_functions)
