//! The `tapfleet` command.

fn main() -> std::process::ExitCode {
    tapfleet::cli::main()
}
