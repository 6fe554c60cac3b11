import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

/** Makes a certificate authority in a folder. `issue` signs a certificate for a name, and for 127.0.0.1 if that is it. */
export async function newAuthority(cwd: string, authority = "ca") {
  async function make(file: string, name: string, more: string[]) {
    const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${file}.key -out ${file}.crt`;
    await execa("openssl", [...args.split(" "), "-subj", `/CN=${name}`, ...more], { cwd });
    const [certFile, keyFile] = ["crt", "key"].map((ending) => join(cwd, `${file}.${ending}`));
    return { certFile, keyFile, cert: readFileSync(certFile), key: readFileSync(keyFile) };
  }
  function issue(name: string) {
    const extensions = [`subjectAltName=${name === "127.0.0.1" ? "IP" : "DNS"}:${name}`, "basicConstraints=CA:FALSE"];
    const signer = ["-CA", `${authority}.crt`, "-CAkey", `${authority}.key`];
    return make(`${authority}-${name}`, name, [...signer, ...extensions.flatMap((each) => ["-addext", each])]);
  }
  return { ...(await make(authority, authority, [])), issue };
}
