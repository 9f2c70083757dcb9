//! The `kid-infer` program.

fn main() -> std::process::ExitCode {
    kid::cli::main(std::env::args_os())
}
