"""Commands, redirections, pipelines, jobs and traps, each beside the shell text it stands for."""

import pytest

from tests.emit.python.runtime.launchers import assert_same

FILES = {
    "both": "#!/bin/sh\necho out; echo err >&2; exit ${1:-0}\n",
    "bare": 'x=(a b); echo "${x[1]} $1"\n',
    "die": "#!/bin/sh\nkill -$1 $$\n",
}
CASES = {
    "arguments": ("printf '[%s]' 1 'a b' ''", "run(['printf', '[%s]', 1, 'a b', '']); run([])"),
    "failures to start": (
        "nothing; echo $?; ./no; echo $?; /etc/passwd; echo $?; /etc; echo $?; ''",
        """
        for name in 'nothing', './no', '/etc/passwd', '/etc': print(run([name]))
        return run([''])""",
    ),
    "no shebang": ("./bare c", "return run(['./bare', 'c'])"),
    "killed": (
        "./die KILL; echo $?; ./die PIPE",
        "print(run(['./die', 'KILL'])); return run(['./die', 'PIPE'])",
    ),
    "added variables": (
        "PATH=. both; N=1 printenv N; f() { printenv N; }; N=2 f; printenv N",
        """
        run(['both'], {'PATH': '.'}); run(['printenv', 'N'], {'N': '1'})
        call(lambda: run(['printenv', 'N']), {'N': '2'}); return run(['printenv', 'N'])""",
    ),
    "nothing leaks": (
        "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status",
        """
        run(['ls', '/proc/self/fd'])
        run(['grep', '-E', '^Sig(Blk|Ign)', '/proc/self/status'])""",
    ),
    "status wraps": ("exit 258", "sys.exit(258)"),
    "bytes": (r"printf 'é\xff\n'", r"print(capture(['printf', 'é\\377\\0\\n\\n']))"),
    "redirection order": (
        "./both >a 2>&1; ./both 2>&1 >b; ./both >>a 2>&-; cat <a; cat <<<hi; >c",
        """
        run(['./both'], stdout=File('a'), stderr=STDOUT)
        call(lambda: run(['./both']), stderr=STDOUT, stdout=File('b'))
        run(Subshell(partial(replace_process, ['./both']), stdout=File('a', 'a'), stderr=None))
        run(['cat'], stdin=File('a', 'r'))
        run(['cat'], stdin=text_input('hi\\n')); run([], stdout=File('c'))""",
    ),
    "bad redirection": (
        "echo a >no/x; echo $?; { echo b; } <no",
        """
        print(run(['echo', 'a'], stdout=File('no/x')))
        return call(lambda: print('b'), stdin=File('no', 'r'))""",
    ),
    "redirected function": (
        "printf a; { printf b; ./both; } >log 2>&1; echo c",
        """
        print('a', end='')
        call(lambda: print('b', end='') or run(['./both']), stdout=File('log'), stderr=STDOUT)
        print('c')""",
    ),
    "exec redirection": (
        "exec 3>&1 >log; echo a; echo b >&3; (exec 4>four; echo c >&4; echo d >&4)",
        """
        redirect(fd3=STDOUT, stdout=File('log')); print('a'); run(['echo', 'b'], stdout=3)
        def inner():
            redirect(fd4=File('four')); run(['echo', 'c'], stdout=4); run(['echo', 'd'], stdout=4)
        run(Subshell(inner))""",
    ),
    "exit on error": (
        "set -e; f() { false; echo on; }; f || :; false || :; ./both 3; echo no",
        """
        STATE.exit_on_error = True; attempt(lambda: run(['false']) and print('on'))
        run(['false'], check=False); run(['./both', 3]); print('no')""",
    ),
    "set -e in a condition": (
        "f() { set -e; false; echo on; }; f || :; false; echo no",
        """
        def f(): STATE.exit_on_error = True; run(['false']); print('on')
        attempt(f); run(['false']); print('no')""",
    ),
    "trace": (
        "set -x; ./both 2>/dev/null",
        "STATE.trace = True; run(['./both'], stderr=DEVNULL)",
    ),
    "unset variable": (
        'set -u; echo "${NO:-a}" "$1"; echo "$NO"; echo no',
        """
        STATE.require_variables = True; print(env('NO', 'a'), argument(argv, 1))
        print(env('NO')); print('no')""",
    ),
    "exports": (
        "export A=1 B; B=2; C=3; printenv A B C; unset B; B=4; printenv B",
        """
        export_when_set(A=1, B=None); update_if_marked(B=2, C=3)
        run(['printenv', 'A', 'B', 'C'])
        unset_everywhere('B'); update_if_marked(B=4); return run(['printenv', 'B'])""",
    ),
    "pipelines": (
        './both 3 2>&1 | tee log; echo $? "${PIPESTATUS[@]}"; set -o pipefail; yes | head -1',
        """
        STATE.pipe_status = [0]
        print(run_piped(['./both', 3], ['tee', 'log'], stderr=STDOUT), *STATE.pipe_status)
        STATE.pipefail = True; return pipeline(['yes'], ['head', '-1'])""",
    ),
    "endless function in a pipeline": (
        "while :; do echo y; done | head -1; echo ${PIPESTATUS[0]}",
        """
        def endless():
            while True: print('y')
        STATE.pipe_status = [0]
        pipeline(Subshell(endless), ['head', '-1']); print(STATE.pipe_status[0])""",
    ),
    "capture": (
        'set -e; echo "$(false; echo a)" $(seq 99999 | tail -1); x=$(./both 4 2>&1); echo no',
        """
        STATE.exit_on_error = True
        last = capture(['seq', 99999], ['tail', '-1'])
        print(capture(Subshell(lambda: run(['false']) and print('a'))), last)
        capture(['./both', 4], stderr=STDOUT, check=True); print('no')""",
    ),
    "subshell": (
        "(export A=1; exit 4); echo $? $A.",
        "print(run(Subshell(lambda: export(A=1) or sys.exit(4))), env('A') + '.')",
    ),
    "background": (
        "cat & wait; (exit 3) & a=$!; (exit 4) & wait $a; echo $?; wait; echo $?; wait 1",
        """
        background(['cat']); wait(); background(Subshell(lambda: 3)); a = last_job()
        background(Subshell(lambda: 4))
        print(wait(a)); print(wait()); return wait(1)""",
    ),
    "waiting twice": (
        "(exit 3) & wait $!; echo $?; wait $!; echo $?; (sleep .1; exit 4) & wait; wait $! 2>&-",
        """
        background(Subshell(lambda: 3)); print(wait(last_job())); print(wait(last_job()))
        background(Subshell(lambda: 4)); wait()
        return call(lambda: wait(last_job()), stderr=None)""",
    ),
    "next job": (
        "sleep 9 & a=$!; (sleep .1; exit 3) & wait -n; echo $?; kill $a; wait $a",
        """
        background(['sleep', 9]); a = last_job()
        background(Subshell(lambda: sleep('.1') or 3))
        print(wait('-n')); os.kill(int(a), 15); return wait(a)""",
    ),
    "ended jobs are reaped": (
        "true & while [ -e /proc/$! ]; do sleep .01; done; echo gone",
        """
        background(['true'])
        while os.path.exists('/proc/' + last_job()): sleep('0.01s')
        print('gone')""",
    ),
    "process substitution": (
        "paste <(echo a) <(echo b); echo c > >(cat); wait $!; cat < <(echo d)",
        """
        run(['paste', output_of(['echo', 'a']), output_of(Subshell(lambda: print('b')))])
        run(['echo', 'c'], stdout=File(input_to(['cat']))); wait(last_job())
        run(['cat'], stdin=File(output_of(['echo', 'd']), 'r'))""",
    ),
    "log through tee": (
        "trap 'echo no' EXIT; exec > >(tee log) 2>&1; echo a; exec ./both 5",
        """
        trap(lambda status: print('no'), 'EXIT')
        redirect(stdout=File(input_to(['tee', 'log'])), stderr=STDOUT); print('a'); wait()
        replace_process(['./both', 5])""",
    ),
    "time": ("time ./both 2", "return timed(lambda: run(['./both', 2]))"),
    "exit trap": (
        "trap 'echo end $?; exit 7' EXIT; (echo a); (trap 'echo b' 0); exit 3",
        """
        trap(lambda status: print('end', status) or sys.exit(7), 'EXIT')
        run(Subshell(lambda: print('a'))); run(Subshell(lambda: on_exit(lambda _: print('b'))))
        return 3""",
    ),
    "error trap": (
        "trap 'echo failed $?; false' ERR; ./both 2; false || :; set -e; ./both 3",
        """
        trap(lambda status: print('failed', status) or run(['false']), 'ERR')
        run(['./both', 2]); run(['false'], check=False)
        STATE.exit_on_error = True; run(['./both', 3])""",
    ),
    "trap waits for the program": (
        """trap 'echo trapped $?' TERM; sh -c "kill $$; sleep .1; echo done; exit 2"; echo on""",
        """
        trap(lambda status: print('trapped', status), 'SIGTERM')
        run(['sh', '-c', f'kill {pid()}; sleep .1; echo done; exit 2']); print('on')""",
    ),
    "trap interrupts wait": (
        """trap 'echo got' USR1; sh -c "sleep .5; kill -USR1 $$; exec sleep 9" &
        wait; echo $?; kill $!""",
        """
        trap(lambda _: print('got'), 'USR1')
        background(['sh', '-c', f'sleep .5; kill -USR1 {pid()}; exec sleep 9'])
        print(wait()); os.kill(int(last_job()), 15)""",
    ),
    "ignored signal": ("trap '' 15; ./die TERM", "trap('', '15'); return run(['./die', 'TERM'])"),
}


@pytest.mark.parametrize("name", CASES)
def test_same_as_bash(name, tmp_path):
    assert_same(tmp_path, *CASES[name], FILES)


def test_inherited_function_is_called(tmp_path):
    function = {"BASH_FUNC_greet%%": "() { echo hi $1\n}"}
    assert_same(tmp_path, "greet you", "run(['greet', 'you'])", **function)
