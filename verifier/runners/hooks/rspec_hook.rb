# RSpec takes its options from the environment, so this does the relay's work without starting it again.
require "json"
require "tmpdir"

relay = JSON.parse(File.read(File.join(__dir__, "relay.json"), encoding: "UTF-8"))
# An RSpec that an example starts is that example's own business.
ENV["SPEC_OPTS"] = ENV["SPEC_OPTS"].to_s.sub(relay["added"]["SPEC_OPTS"], "").strip

folder = Dir.mktmpdir("start-#{(Time.now.to_r * 10**9).to_i}-", relay["scratch"])
File.write(File.join(folder, "command.json"), JSON.generate(argv: ["{rspec-report}"], cwd: Dir.pwd))
RSpec.configuration.add_formatter(:json, File.join(folder, "report.json"))
load File.join(__dir__, "rspec_setup.rb")

if relay["example"]
  RSpec.configuration.define_singleton_method(:files_to_run) { [File.expand_path(relay["example"][0], relay["root"])] }
end
files = relay["files"].map { |file| File.expand_path(file, relay["root"]) }
# The id of a case starts with its file, named from where RSpec runs.
files += relay["cases"].map { |found| File.expand_path(found["id"].partition("::").first) }
unless files.empty?
  RSpec.configuration.filter_run_excluding(rerun_file_path: ->(file) { !files.include?(File.expand_path(file)) })
end
