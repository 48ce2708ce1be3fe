#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rollscope::fuzzing::packs(bytes));
