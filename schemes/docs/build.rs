//! Lists the pages of the manual and of the contract, so that a new page is served without a change
//! of code.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    for folder in ["manual", "spec"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut pages = Vec::new();
        for page in fs::read_dir(folder)? {
            if let Some(name) = page?.file_name().to_str().filter(|name| name.ends_with(".md")) {
                let path = format!("/{folder}/{name}");
                pages.push(format!(
                    "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?})))"
                ));
            }
        }
        pages.sort();
        fs::write(
            Path::new(&out).join(folder).with_extension("rs"),
            format!("&[{}]", pages.join(",")),
        )?;
    }
    Ok(())
}
