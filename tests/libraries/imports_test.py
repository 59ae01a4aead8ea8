"""Finding libraries: git-import!, and paths into PeTTa's."""

import functools
import http.server
import os
import shutil
import subprocess
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from folder import ENGINE, InFolder

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "file",
    **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


class GitImport(InFolder):
    USE = "!(import! &self (library shapes lib_shapes)) !(version)"

    def git(self, folder: Path, *words: str) -> str:
        return subprocess.check_output(
            ["git", *words], cwd=folder, env=ENVIRONMENT, encoding="utf-8"
        ).strip()

    def commit(self, version: int) -> str:
        self.write("origin/shapes.git/lib_shapes.metta", f"(= (version) {version})")
        self.git(self.origin, "add", ".")
        self.git(self.origin, "commit", "-qm", "change")
        return self.git(self.origin, "rev-parse", "HEAD")

    def setUp(self) -> None:
        super().setUp()
        self.environment = dict(ENVIRONMENT)
        self.origin = self.write("origin/shapes.git/build.sh", "echo built >> log").parent
        self.write("origin/shapes.git/broken.sh", "echo no compiler; exit 3")
        self.url = self.origin.as_uri()
        self.checkout = self.root / "repos/shapes"
        self.git(self.origin, "init", "-q", "-b", "main")
        self.old, self.new = self.commit(1), self.commit(2)

    def pinned(self, commit: str, script: str = "", url: str = "") -> str:
        return f'!(git-import! "{url or self.url}" "{script}" "./repos" "{commit}") {self.USE}'

    def builds(self) -> int:
        return (self.checkout / "log").read_text().count("built")

    def test_clones_once_and_then_needs_neither_the_origin_nor_git(self) -> None:
        program = f'!(git-import! "{self.url}" "build.sh") {self.USE}'
        self.assertEqual(self.answers(program), ["2"])
        shutil.rmtree(self.origin)
        self.environment["PATH"] = "/nonexistent"
        self.assertEqual(self.answers(program), ["2"])
        self.assertEqual(self.builds(), 1)

    def test_takes_a_relative_origin_another_folder_and_a_bare_library_name(self) -> None:
        program = """!(git-import! origin/shapes.git/ "" "my deps/here")
                     !(import! &self (library lib_shapes)) !(version)"""
        self.assertEqual(self.answers(program), ["2"])
        self.assertTrue((self.root / "my deps/here/shapes/.git").is_dir())

    def test_a_pin_is_checked_out_moved_and_built_once_for_each_commit(self) -> None:
        self.assertEqual(self.answers(self.pinned(self.old.upper(), "build.sh")), ["1"])
        self.assertEqual(self.answers(self.pinned(self.commit(3), "build.sh")), ["3"])
        shutil.rmtree(self.origin)
        for _ in range(2):
            self.assertEqual(self.answers(self.pinned(self.new, "build.sh")), ["2"])
        self.assertEqual(self.builds(), 3)

    def test_a_shallow_checkout_can_be_pinned(self) -> None:
        self.answers(f'!(git-import! "{self.url}")')
        self.assertEqual(self.answers(self.pinned(self.old)), ["1"])

    def test_a_pin_never_loses_changes(self) -> None:
        self.answers(self.pinned(self.old))
        edited = self.write("repos/shapes/lib_shapes.metta", "(= (version) mine)")
        self.assert_refused(self.pinned(self.new), "it has changes")
        self.assertEqual(edited.read_text(), "(= (version) mine)")

    def test_a_checkout_of_one_url_is_refused_for_another(self) -> None:
        other = self.root / "fork/shapes"
        shutil.copytree(self.origin, other)
        self.answers(f'!(git-import! "{self.url}")')
        both = f"a checkout of `{self.url}`, for `{other}`"
        self.assert_refused(f'!(git-import! "{other}")', both)
        self.assert_refused(self.pinned(self.new, url=str(other)), both)
        self.assertEqual(self.answers(f'!(git-import! "origin/shapes.git/") {self.USE}'), ["2"])

    def test_a_folder_that_the_user_made_is_used_as_it_is(self) -> None:
        self.git(self.root, "clone", "-q", self.url, "repos/shapes")
        self.write("repos/shapes/lib_shapes.metta", "(= (version) mine)")
        self.assertEqual(self.answers(f'!(git-import! "fork/shapes") {self.USE}'), ["mine"])

    def test_a_pin_runs_no_edits_but_those_of_its_script(self) -> None:
        self.write("origin/shapes.git/patch.sh", "echo '(= (version) built)' > lib_shapes.metta")
        program = self.pinned(self.commit(3), "patch.sh")
        for _ in range(2):
            self.assertEqual(self.answers(program), ["built"])
        self.write("repos/shapes/lib_shapes.metta", "(= (version) mine)")
        self.assert_refused(program, "it has changes: M lib_shapes.metta")

    def test_a_move_leaves_no_commit_without_a_branch(self) -> None:
        self.answers(self.pinned(self.old))
        self.git(self.checkout, "commit", "-qm", "mine", "--allow-empty")
        self.assert_refused(self.pinned(self.old), "no branch holds")
        self.git(self.checkout, "branch", "mine")
        self.assertEqual(self.answers(self.pinned(self.old)), ["1"])

    def test_a_pin_that_was_fetched_by_its_name_can_move_on(self) -> None:
        self.answers(self.pinned(self.old))
        for version in (3, 4):
            self.assertEqual(self.answers(self.pinned(self.commit(version))), [str(version)])

    def test_the_users_settings_for_git_change_nothing(self) -> None:
        settings = self.write("settings", "[clone]\ndefaultRemoteName = upstream")
        self.environment |= {"GIT_TRACE": "1", "GIT_CONFIG_GLOBAL": str(settings)}
        for commit, version in ((self.old, "1"), (self.old, "1"), (self.new, "2")):
            self.assertEqual(self.answers(self.pinned(commit)), [version])

    def test_a_checkout_with_its_git_folder_elsewhere_is_moved_and_built(self) -> None:
        clone = ("clone", "-q", "--origin=theirs", "--separate-git-dir=apart")
        self.git(self.root, *clone, self.url, "repos/shapes")
        self.assertEqual(self.answers(self.pinned(self.commit(3), "build.sh")), ["3"])
        self.assertEqual(self.builds(), 1)

    def test_a_parent_may_ignore_its_children(self) -> None:
        words = ["env", "--ignore-signal=CHLD", ENGINE, "-e", self.pinned(self.old)]
        output = subprocess.check_output(words, cwd=self.root, env=self.environment)
        self.assertEqual(output, b"true\ntrue\n1\n")

    def test_a_plain_web_server_serves(self) -> None:
        self.git(self.root, "clone", "-q", "--bare", self.url, "www/shapes.git")
        self.git(self.root / "www/shapes.git", "update-server-info")
        files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.root / "www")
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), files))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        self.environment["GIT_ALLOW_PROTOCOL"] = "http"
        url = f"http://127.0.0.1:{server.server_port}/shapes.git"
        self.assertEqual(self.answers(f'!(git-import! "{url}") {self.USE}'), ["2"])

    def test_a_pin_leaves_other_repositories_alone(self) -> None:
        self.answers(self.pinned(self.old))
        other = (self.root / "fork/shapes").as_uri()
        self.assert_refused(self.pinned(self.new, url=other), "which is a checkout of")
        self.environment["GIT_DIR"] = str(self.origin / ".git")
        self.assertEqual(self.answers(self.pinned(self.new)), ["2"])
        self.assertEqual(self.git(self.origin, "branch", "--show-current"), "main")
        shutil.rmtree(self.checkout / ".git")
        self.assert_refused(self.pinned(self.new), "is not a git checkout")

    def test_a_failure_leaves_nothing(self) -> None:
        for program, cause in (
            (self.pinned("0" * 39 + "1"), "finds no commit"),
            (self.pinned(self.old[:12]), "all 40 hexadecimal digits"),
            (self.pinned(self.old, "broken.sh"), "no compiler"),
            ('!(git-import! "absent/shapes")', "cannot clone `absent/shapes`"),
        ):
            self.assert_refused(program, cause)
            self.assertEqual(list((self.root / "repos").iterdir()), [])

    def test_a_script_that_failed_after_a_move_runs_again(self) -> None:
        self.answers(self.pinned(self.old))
        self.assert_refused(self.pinned(self.new, "broken.sh"), "no compiler")
        self.assertEqual(self.answers(self.pinned(self.new, "build.sh")), ["2"])
        self.assertEqual(self.builds(), 1)

    def test_arguments_stay_text(self) -> None:
        odd = self.root / "a $(touch made); b/shapes"
        shutil.copytree(self.origin, odd)
        self.assert_refused('!(git-import! "--upload-pack=touch made")', "address of a repository")
        self.assert_refused('!(git-import! "origin/..")', "address of a repository")
        self.assert_refused(f'!(git-import! "{self.url}" "-c touch made")', "which failed")
        self.assert_refused(self.pinned("--orphan=" + "a" * 31), "hexadecimal")
        self.assertEqual(self.answers(f'!(git-import! "{odd}" "" "-x") {self.USE}'), ["2"])
        self.assertEqual(list(self.root.rglob("made")), [])

    def test_programs_that_start_together_share_one_checkout(self) -> None:
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(self.answers, [self.pinned(self.old, "build.sh")] * 3))
        self.assertEqual((results, self.builds()), ([["1"]] * 3, 1))

    def test_a_restricted_space_needs_grants(self) -> None:
        def within(grants: str, rest: str) -> str:
            return f"""!(new-space &box (restricted (grants {grants})))
                       !(evalc (git-import! "{self.url}" {rest}) &box)"""

        self.assert_refused(within("file process", ""), "capability `network`")
        self.assert_refused(within("network", '"build.sh"'), "capability `process`")
        self.assert_refused(within("network", '"" "elsewhere"'), "capability `file`")
        self.assertFalse(self.checkout.exists())
        self.answers(within("network", ""))
        self.assertTrue(self.checkout.exists())


class PathsIntoPetta(InFolder):
    def test_a_missing_file_means_the_library(self) -> None:
        self.write("more/lib_extra.metta", "(= (extra) found)")
        program = """!(import! &self ../../PeTTa/lib/lib_combinatorics.metta)
                     !(import! &self (library lib_combinatorics)) !(range 0 1)
                     !(import! &self lib/lib_extra) !(extra)"""
        self.assertEqual(self.answers(program, "-L", "more"), ["0", "found"])
        self.assert_refused("!(import! &self other/lib_he)", "finds no file")
        self.assert_refused("!(import! &self lib/lib_extra)", "finds no file")

    def test_a_programs_own_file_is_never_replaced(self) -> None:
        self.write("lib/lib_datetime.metta", "(= (day-of-week $_) mine)")
        self.assertEqual(
            self.answers("!(import! &self lib/lib_datetime) !(day-of-week 0)"), ["mine"]
        )

    def test_in_a_checkout_only_the_copies_that_need_prolog_give_way(self) -> None:
        self.write("src/metta.pl", "")
        self.write("lib/lib_datetime.metta", "(= (day-of-week $_) theirs)")
        self.write("lib/lib_vector.metta", "(= (norm $_) theirs)")
        self.write("lib/lib_extra.metta", "(= (extra) found)")
        program = """!(import! &self lib/lib_datetime) !(day-of-week 0)
                     !(import! &self lib/lib_vector) !(import! &self (library lib_vector))
                     !(norm (1))
                     !(import! &self (library lib_extra)) !(extra)"""
        self.assertEqual(self.answers(program), ["Thursday", "theirs", "found"])


if __name__ == "__main__":
    unittest.main()
