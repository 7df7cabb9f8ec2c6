# bash-completion loads the file that has the command's name.
foreach program : installed_programs
  install_data('perfq.bash',
    rename: program,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endforeach
