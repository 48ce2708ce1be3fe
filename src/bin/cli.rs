/// `make site` writes it.
#[cfg(feature = "site")]
const SITE: Option<&[u8]> = Some(include_bytes!("../../site.tar"));
#[cfg(not(feature = "site"))]
const SITE: Option<&[u8]> = None;

fn main() -> std::process::ExitCode {
    rollscope::cli_main_with_site(SITE)
}
