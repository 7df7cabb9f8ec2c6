# Binding a symbol lazily would charge the linker's page faults to the first query.
example_link_args = '-Wl,-z,now'

examples = [
  executable('hello', 'hello.c', dependencies: libperfq_dep, link_args: example_link_args),
]

example_soup_dep = dependency('libsoup-3.0', version: '>= 3.2', required: false)
if example_soup_dep.found()
  examples += executable('server', 'server.c',
    dependencies: [libperfq_dep, example_soup_dep],
    link_args: example_link_args,
  )
endif

have_vala_example = have_vapi and add_languages('vala', native: false, required: get_option('vapi'))
if have_vala_example
  examples += executable('hello-vala', 'hello.vala',
    # The C is valac's, and so are its warnings.
    c_args: '-w',
    dependencies: [libperfq_dep, libperfq_vapi],
    link_args: example_link_args,
  )
endif
