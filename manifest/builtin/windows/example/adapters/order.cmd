@echo off
setlocal
rem An editor may have claimed .js files, so the engine is named. Wine's host does not know that switch.
set engine=//E:JScript
"%SystemRoot%\System32\cscript.exe" //Nologo %engine% "%~dp0order.js" nothing >nul 2>&1
if errorlevel 1 set engine=
"%SystemRoot%\System32\cscript.exe" //Nologo %engine% "%~dp0order.js" %1
exit /b %errorlevel%
