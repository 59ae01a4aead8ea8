// SQLite's `unix` VFS, with locks that belong to each connection.
//
// The stock one uses POSIX locks, and keeps track of them for the whole process. It believes that
// it still has them after the program has copied the file, or in a forked child. The next
// connection to close then takes itself for the last, and deletes a write-ahead log that is in use.
//
// This one locks the same bytes by the same rules, so it shares a file with any other SQLite.
#pragma once

namespace plugin::sqlite {

// Registers the VFS if need be, and returns its name.
const char* VfsName();

}  // namespace plugin::sqlite
