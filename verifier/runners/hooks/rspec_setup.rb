# No option keeps RSpec and SimpleCov from writing to the project, or tells a run that exited from a whole one.
keep_project_clean = proc do
  RSpec.configuration.example_status_persistence_file_path = nil
  SimpleCov.coverage_dir(File.join(__dir__, "coverage")) if defined?(SimpleCov.coverage_dir)
end
at_exit(&keep_project_clean)
RSpec.configuration.after(:suite) do
  keep_project_clean.call
  raise "the process exited before the end of the suite" if $!.is_a?(SystemExit)
end
