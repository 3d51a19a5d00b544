//! The `backchain` command, which interprets `.atl` files.

#[global_allocator]
static ALLOCATOR: backchain::cli::Allocator = backchain::cli::Allocator;

fn main() -> std::process::ExitCode {
    backchain::cli::run(None, std::env::args_os())
}
