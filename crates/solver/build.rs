//! With the feature `download-z3`, has pip unpack Z3 into a cache folder that outlives `target/`, and
//! links it so that a program records the library's full path, and so runs outside cargo too.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const VERSION: &str = "5.5.0.0";

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed=BACKCHAIN_CACHE");
    println!("cargo::rerun-if-changed=z3-requirements.txt");
    if env::var_os("CARGO_FEATURE_DOWNLOAD_Z3").is_none() || env::var_os("DOCS_RS").is_some() {
        return ExitCode::SUCCESS;
    }
    link().map_or_else(
        |cause| {
            eprintln!("backchain could not get Z3 {VERSION}: {cause}\n");
            eprintln!(
                "It needs Python 3 with pip, and a package index. Otherwise, with `default-features = false`:"
            );
            eprintln!("- add the feature `solver`, to link a Z3 of your own (4.13.3 or later), or");
            eprintln!("- add no feature, to run transformations without solving.");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn link() -> Result<()> {
    let (system, processor) = (env::var("CARGO_CFG_TARGET_OS")?, env::var("CARGO_CFG_TARGET_ARCH")?);
    let (platform, file) = match (&*system, &*processor) {
        ("linux", "x86_64") => ("manylinux_2_27_x86_64", "libz3.so"),
        ("linux", "aarch64") => ("manylinux_2_38_aarch64", "libz3.so"),
        ("macos", "x86_64") => ("macosx_13_0_x86_64", "libz3.dylib"),
        ("macos", "aarch64") => ("macosx_13_0_arm64", "libz3.dylib"),
        ("windows", "x86_64") => ("win_amd64", "libz3.dll"),
        ("windows", "aarch64") => ("win_arm64", "libz3.dll"),
        _ => return Err(format!("there is no wheel for {system} on {processor}").into()),
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let cache = env::var_os("BACKCHAIN_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("backchain")));
    let library = std::path::absolute(cache.ok_or("set BACKCHAIN_CACHE to a folder for it")?)?
        .join(format!("z3-{VERSION}-{platform}"))
        .join(file);
    if !library.exists() {
        download(platform, &library)?;
    }
    println!("cargo::rerun-if-changed={}", library.display());
    println!("cargo::rustc-link-search=native={}", out.display());
    if system == "linux" {
        // The system may have a `libz3.so` that the linker finds first, so this one has a second name.
        for name in [file, "libbackchain_z3.so"] {
            fs::write(out.join(name), format!("INPUT(\"{}\")\n", library.display()))?;
        }
        println!("cargo::rustc-link-lib=dylib=backchain_z3");
    } else {
        fs::copy(&library, out.join(file))?;
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let output = command
        .output()
        .map_err(|cause| format!("cannot run {}: {cause}", command.get_program().display()))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).trim().into()) }
}

fn download(platform: &str, library: &Path) -> Result<()> {
    let (folder, file) = library.parent().zip(library.file_name()).ok_or("the cache folder has no name")?;
    fs::create_dir_all(folder).map_err(|cause| {
        format!("cannot make {}: {cause}; set BACKCHAIN_CACHE to another folder", folder.display())
    })?;
    let scratch = tempfile::tempdir_in(folder)?;
    run(Command::new(if cfg!(windows) { "python" } else { "python3" })
        .args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
            "--require-hashes",
        ])
        .args(["--requirement", "z3-requirements.txt", "--platform", platform, "--target"])
        .arg(scratch.path()))?;
    let unpacked = scratch.path().join("z3").join("lib").join(file);
    if platform.starts_with("manylinux") {
        let mut bytes = fs::read(&unpacked)?;
        remove_soname(&mut bytes).ok_or("the library is not a 64-bit ELF file")?;
        fs::write(&unpacked, bytes)?;
    } else if platform.starts_with("macosx") {
        run(Command::new("install_name_tool").arg("-id").arg(library).arg(&unpacked))?;
        run(Command::new("codesign").args(["--force", "--sign", "-"]).arg(&unpacked))?;
    }
    // Cargo would take a file that is newer than the start of this script for one that has changed.
    fs::File::options().write(true).open(&unpacked)?.set_modified(std::time::UNIX_EPOCH)?;
    Ok(fs::rename(unpacked, library)?)
}

/// Takes `DT_SONAME` out of the dynamic section, so that a linker records the library's path instead.
fn remove_soname(elf: &mut [u8]) -> Option<()> {
    const PT_DYNAMIC: usize = 2;
    const DT_SONAME: usize = 14;
    const ENTRY: usize = 16;
    let number = |at: usize, bytes: usize| {
        Some(elf.get(at..at + bytes)?.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
    };
    let (headers, size, count) = (number(0x20, 8)?, number(0x36, 2)?, number(0x38, 2)?);
    let dynamic = (0..count)
        .map(|index| headers + index * size)
        .find(|&header| number(header, 4) == Some(PT_DYNAMIC))?;
    let (start, end) = (number(dynamic + 8, 8)?, number(dynamic + 8, 8)? + number(dynamic + 32, 8)?);
    if let Some(entry) = (start..end).step_by(ENTRY).find(|&entry| number(entry, 8) == Some(DT_SONAME)) {
        elf.copy_within(entry + ENTRY..end, entry);
    }
    Some(())
}
