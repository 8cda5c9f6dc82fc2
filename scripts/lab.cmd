@echo off
rem Builds lab if its sources changed, then runs it in the caller's folder.
rem Not "go run", which turns every failing exit code into 1.
rem No parenthesised blocks: they can lose the exit code, and break on a bracket in a path.
setlocal EnableExtensions DisableDelayedExpansion
for %%I in ("%~dp0..") do set "LAB_ROOT=%%~fI"

rem A student bundle comes ready-built.
if exist "%LAB_ROOT%\cmd\lab" goto build
if exist "%LAB_ROOT%\bin\lab.exe" goto run
>&2 echo lab: "%LAB_ROOT%" has neither bin\lab.exe nor the sources to build it. Unpack the lab again.
exit /b 1

:build
set "LAB_GO="
for %%I in (go.exe) do set "LAB_GO=%%~$PATH:I"
if not defined LAB_GO goto nogo
if not exist "%LAB_ROOT%\bin\lab.exe" >&2 echo lab: building for the first time; this can take a minute.
rem cmd cannot compare the times of files, so Go decides: it leaves an up-to-date binary alone.
setlocal
set "GOOS="
set "GOARCH="
"%LAB_GO%" build -C "%LAB_ROOT%" -buildvcs=false -o bin\lab.exe ./cmd/lab 1>&2
if errorlevel 1 exit /b 1
endlocal

:run
"%LAB_ROOT%\bin\lab.exe" %*
exit /b %ERRORLEVEL%

:nogo
>&2 echo lab: Go is needed to build lab, and is not on PATH. Install Go 1.26 or later from https://go.dev/dl/ and open a new terminal.
exit /b 1
