//! The command line of backchain, for this crate's tests to start.

fn main() -> std::process::ExitCode {
    backchain::cli::run(None, std::env::args_os())
}
