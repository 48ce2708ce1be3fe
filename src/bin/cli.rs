fn main() -> std::process::ExitCode {
    rollscope::cli_main()
}
