@echo off
"%~dp0order.cmd" check
