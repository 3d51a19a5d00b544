//! The command line of the transformation.

fn main() -> std::process::ExitCode {
    backchain::cli::main::<class2rdbms::ClassToRdbms>()
}
