//! The `backchain` command, which interprets `.atl` files.

fn main() -> std::process::ExitCode {
    backchain::cli::run(None, std::env::args_os())
}
