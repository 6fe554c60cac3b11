import { promisify } from "node:util";
import { constants, crc32, gzip } from "node:zlib";

/** What one uncompressed block of DEFLATE holds. */
export const maxSuffixBytes = 0xffff;

/** The start of many gzip streams that differ only in a short suffix, so that it is compressed once. */
export interface GzipPrefix {
  readonly bytes: Buffer;
  /** The rest of the stream, to be sent after `bytes`. */
  endWith(suffix: string): Buffer;
}

export async function gzipPrefix(prefix: Buffer): Promise<GzipPrefix> {
  // A sync flush ends on a whole byte, and leaves the stream open.
  const bytes = await promisify(gzip)(prefix, { level: constants.Z_BEST_SPEED, finishFlush: constants.Z_SYNC_FLUSH });
  const [checksum, { length }] = [crc32(prefix), prefix];
  return {
    bytes,
    /** A final uncompressed block (RFC 1951, 3.2.4), then the whole text's checksum and length (RFC 1952, 2.3). */
    endWith(suffix: string): Buffer {
      const size = Buffer.byteLength(suffix);
      const end = Buffer.allocUnsafe(size + 13);
      end.writeUInt8(1, 0);
      end.writeUInt16LE(size, 1);
      end.writeUInt16LE(maxSuffixBytes - size, 3);
      end.write(suffix, 5);
      end.writeUInt32LE(crc32(suffix, checksum), size + 5);
      end.writeUInt32LE(length + size, size + 9);
      return end;
    },
  };
}
